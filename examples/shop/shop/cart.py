from dataclasses import dataclass, field


@dataclass
class Cart:
    prices: list[int] = field(default_factory=list)

    def total(self) -> int:
        """The price of everything in the cart, in cents."""
        return sum(self.prices)
