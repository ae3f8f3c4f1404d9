# The files by which other builds find the library.
fs = import('fs')
description = 'Cluster analysis by committee'

if get_option('python')
  configure_file(
    input: 'veche.pc.in',
    output: '@BASENAME@',
    configuration: {
      'description': description,
      'version': meson.project_version(),
      'rpath': windows ? '' : '-Wl,-rpath,${libdir}',
    },
    install_dir: package_dir / 'lib' / 'pkgconfig',
    install_tag: 'python-runtime',
  )
  subdir_done()
endif

import('pkgconfig').generate(libveche, description: description)

prefix = get_option('prefix')
config_dir = prefix / get_option('libdir') / 'cmake' / 'veche'
shared_dir = prefix / get_option(windows ? 'bindir' : 'libdir')
shared_name = fs.name(libveche.get_shared_lib().full_path())
foreach template : ['veche-config.cmake.in', 'veche-config-version.cmake.in']
  configure_file(
    input: template,
    output: '@BASENAME@',
    configuration: {
      'version': meson.project_version(),
      'abi_version': abi_version,
      'include_dir': fs.relative_to(prefix / get_option('includedir'), config_dir).replace('\\', '/'),
      'shared_library': fs.relative_to(shared_dir / shared_name, config_dir).replace('\\', '/'),
    },
    install_dir: config_dir,
  )
endforeach
