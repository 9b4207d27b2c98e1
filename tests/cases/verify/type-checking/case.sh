# JVMS 4.9, 4.10.1: the type-checking verifier's rules for operands, locals and instruction shapes.
# A bad method fails the whole class when it is linked, whether or not it would ever run.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
