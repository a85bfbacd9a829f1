"""A small shop to try Bifrost on."""
