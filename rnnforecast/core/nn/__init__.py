"""What both networks are built from and trained with."""
