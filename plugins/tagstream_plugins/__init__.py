"""The built-in parts and tasks, registered as a third party's would be."""
