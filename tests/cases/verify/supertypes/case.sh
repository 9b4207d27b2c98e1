# JVMS 5.3.5, 4.10: what is checked about a class's supertypes, with which error, and at which step.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
