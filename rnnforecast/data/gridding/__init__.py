"""From rows with positions to a panel."""
