from shop.cart import Cart

SHIPPING = 499


def amount_due(cart: Cart) -> int:
    return cart.total() + SHIPPING
