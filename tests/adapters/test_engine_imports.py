import subprocess
import sys


def test_no_framework_is_imported_until_it_is_used():
    heavy = "{'hypothesis', 'tensorflow', 'torch', 'pandas', 'pyarrow', 'rich', 'pytest'}"
    code = f"import sys, combiner_check.frontends.testcase; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
