# JVMS 4.10.1.2, 5.4.1: the verifier loads a class only to decide whether one name is assignable to a
# different one, and initialises nothing. Programs with optional dependencies rely on exactly this.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
