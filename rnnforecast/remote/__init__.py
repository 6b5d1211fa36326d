"""Connections to databases and object stores, for reading and for writing."""
