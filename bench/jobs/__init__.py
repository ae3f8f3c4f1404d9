"""The jobs. Every module here has a function ``jobs()`` that yields `bench.job.Job`."""
