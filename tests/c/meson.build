# Tests of the public API, which link the shared library as an application does.
foreach name : [
  'assignment',
  'blocks',
  'classical',
  'centers',
  'committee',
  'distance',
  'latent',
  'graph',
  'nearest',
  'hierarchy',
  'identify',
  'mixture_1d',
  'kmeans',
  'recognize',
  'scaling',
  'soft',
  'validity',
]
  test(name, executable('test_' + name, f'test_@name@.c', dependencies: veche_dep))
endforeach

test('example', executable('committee', '../../examples/committee.c', dependencies: veche_dep))

# Tests of internals, which only the static library exposes.
foreach name : [
  'core',
  'eigen',
  'spanning_tree',
  'team',
] + (host_machine.system() == 'linux' ? ['cgroup'] : [])
  test(name, executable(
    'test_' + name,
    f'test_@name@.c',
    c_args: core_args,
    include_directories: core_kwargs['include_directories'],
    link_with: libveche.get_static_lib(),
    dependencies: system_deps,
  ))
endforeach

# The vector primitives, in each copy that a kernel has.
foreach level, level_args : cpu_levels
  foreach bits : ['64', '32']
    test(f'vector_@level@_f@bits@', executable(
      f'test_vector_@level@_f@bits@',
      'test_vector.c',
      c_args: core_args + level_args + ['-ffp-contract=fast', f'-DVECHE_REAL_BITS=@bits@',
                                        '-DLEVEL=VECHE_CPU_' + level.to_upper()],
      include_directories: core_kwargs['include_directories'],
      link_with: libveche.get_static_lib(),
      dependencies: system_deps,
    ))
  endforeach
endforeach

# Every public function, against a system that fails. It takes a linker with --wrap, and backtrace.
if host_machine.system() == 'linux' and cc.has_function('backtrace')
  wrapped = ['malloc', 'calloc', 'realloc', 'free', 'pthread_create', 'pthread_join',
             'veche_seconds', 'veche_memory_limit']
  faults = executable(
    'test_faults',
    files('faults/test_faults.c', 'faults/system.c', 'faults/trial.c'),
    files('faults/distances.c', 'faults/fits.c', 'faults/models.c'),
    c_args: core_args,
    include_directories: core_kwargs['include_directories'],
    link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
    link_with: libveche.get_static_lib(),
    dependencies: system_deps,
  )
  foreach kind : ['memory', 'cancel', 'arguments', 'fuzz', 'threads']
    test(kind, faults, args: kind, suite: 'faults', timeout: 600)
  endforeach
endif
