"""Tables of numbers, from files as people save them and from pipes as their lines arrive."""
