project(
  'veche',
  'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')
public_include = include_directories('include')
system_deps = [cc.find_library('m', required: false), dependency('threads')]

subdir('src')

library_args = {
  'objects': core_objects,
  'dependencies': system_deps,
  'install': true,
}

if get_option('python')
  add_languages('cython', native: false)
  py = import('python').find_installation(pure: false)
  package_dir = py.get_install_dir() / 'veche'
  # Unversioned, because a wheel cannot hold the symbolic links of a versioned library.
  libveche = shared_library('veche', kwargs: library_args, install_dir: package_dir / 'lib')
  install_subdir('include', install_dir: package_dir, install_tag: 'python-runtime')
  subdir('python')
else
  libveche = both_libraries('veche', kwargs: library_args, version: meson.project_version())
  install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
  import('pkgconfig').generate(libveche, description: 'Cluster analysis by committee')
endif

veche_dep = declare_dependency(
  include_directories: public_include,
  link_with: libveche,
  dependencies: system_deps,
)

if get_option('tests')
  subdir('tests/c')
endif
