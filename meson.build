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
windows = host_machine.system() == 'windows'
system_deps = windows ? [] : [cc.find_library('m', required: false), dependency('threads')]

if cc.get_argument_syntax() != 'gcc'
  error('The kernels need the vector extensions of GCC or Clang; set CC=clang.')
elif windows and cc.get_id() == 'gcc'
  error('GCC on Windows misaligns AVX vectors on the stack (its bug 54412); set CC=clang.')
endif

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
  # Before 1.0, a minor version may change the binary interface.
  version_parts = meson.project_version().split('.')
  abi_version = version_parts[0] == '0' ? '0.' + version_parts[1] : version_parts[0]
  libveche = both_libraries(
    'veche',
    kwargs: library_args,
    version: meson.project_version(),
    soversion: abi_version,
  )
  install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
endif
subdir('packaging')

veche_dep = declare_dependency(
  include_directories: public_include,
  link_with: libveche,
  dependencies: system_deps,
)

if get_option('tests')
  subdir('tests/c')
endif
