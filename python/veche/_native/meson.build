areas = [
  'assignment',
  'blocks',
  'classical',
  'cluster_distance',
  'committee',
  'core',
  'distance',
  'graph',
  'hierarchy',
  'identify',
  'kmeans',
  'latent',
  'nearest',
  'mixture_1d',
  'exact',
  'recognize',
  'scaling',
  'soft',
  'validity',
]

origin = host_machine.system() == 'darwin' ? '@loader_path' : '$ORIGIN'

py.install_sources('__init__.py', subdir: 'veche/_native')
foreach area : areas
  py.install_sources(area + '.pyi', subdir: 'veche/_native')
  py.extension_module(
    area,
    area + '.pyx',
    include_directories: public_include,
    link_with: libveche,
    cython_args: ['-X', 'freethreading_compatible=True'],
    limited_api: '3.11',
    override_options: ['optimization=2', 'warning_level=1'],
    install: true,
    install_rpath: origin / '..' / 'lib',
    subdir: 'veche/_native',
  )
endforeach
