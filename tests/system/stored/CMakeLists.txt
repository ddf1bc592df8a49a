# What users stored with a release opens in every later one. Each release has a folder of its files.
if(QUIESCE_HAS_CLI)
  quiesce_python_test(stored.traces test_traces.py QUIESCE_TEST_COMMAND=$<TARGET_FILE:quiesce_cli>)
endif()
if(QUIESCE_HAS_PYTHON)
  quiesce_package_test(stored.pickles test_pickles.py)
endif()
