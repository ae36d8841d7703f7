"""`pytest --ldchecker` fails each test that causes a finding.

A leak is known only when its process has ended, and a faulty kernel may crash the process. So the
tests run in a second pytest, under `ldchecker record` (runner.py). The first checks the trace, and
then reports the tests' results with their findings (reporter.py).
"""
