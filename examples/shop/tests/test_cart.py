from shop.cart import Cart


def test_total() -> None:
    assert Cart([100, 250]).total() == 350
