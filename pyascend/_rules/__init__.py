"""CANN's rules, as tables.

They need only the standard library and import each other by relative name, so that the build can
read them before the package exists. src/codegen compiles them into the core's constant table.
"""
