"""Results as people and programs take them: tables, files and terminal views."""
