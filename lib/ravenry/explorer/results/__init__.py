"""Result folders as the explorer reads them."""
