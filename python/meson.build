install_subdir(
  'veche',
  install_dir: py.get_install_dir(),
  exclude_directories: ['_native'],
  install_tag: 'python-runtime',
)
subdir('veche/_native')
