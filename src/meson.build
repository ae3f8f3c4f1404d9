# Each area adds to three lists:
sources = []          # portable code, compiled once
kernels = []          # vector code, compiled for every CPU level in float64 and float32
kernels_float64 = []  # vector code that only ever meets float64

subdir('core')
subdir('linalg')
subdir('scaling')
subdir('distance')
subdir('assignment')
subdir('hierarchy')
subdir('cluster')
subdir('classical')
subdir('exact')
subdir('validity')
subdir('committee')
subdir('identify')
subdir('recognize')
subdir('blocks')

core_args = [
  '-D_GNU_SOURCE',
  '-DVECHE_BUILDING',
  '-DVECHE_VERSION="@0@"'.format(meson.project_version()),
  '-fno-math-errno',  # or sqrt is a library call
  '-fopenmp-simd',    # loop hints only: no OpenMP runtime is linked
  '-Wshadow',
  '-Wvla',
]
core_kwargs = {
  'include_directories': [public_include, include_directories('.')],
  'dependencies': system_deps,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}

cpu_levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512 = ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mavx512vnni',
            '-mprefer-vector-width=512']
  cpu_levels += {'avx2': avx2, 'avx512': avx2 + avx512}
endif

parts = [static_library('portable', sources, c_args: core_args, kwargs: core_kwargs)]
foreach level, level_args : cpu_levels
  foreach bits, level_sources : {'64': kernels + kernels_float64, '32': kernels}
    parts += static_library(
      f'@level@_f@bits@',
      level_sources,
      c_args: core_args + level_args + [
        '-ffp-contract=fast',  # strict C11 would turn fused multiply-add off
        f'-DVECHE_VARIANT=@level@_f@bits@',
        f'-DVECHE_REAL_BITS=@bits@',
      ],
      kwargs: core_kwargs,
    )
  endforeach
endforeach

core_objects = []
foreach part : parts
  core_objects += part.extract_all_objects(recursive: false)
endforeach
