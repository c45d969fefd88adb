from numpy_port import Adapter

from paddle_conform import parametrize_with_cases


@parametrize_with_cases(Adapter)
def test_conformance(check):
    check()
