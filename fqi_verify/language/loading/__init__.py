"""From files and folders to claims."""
