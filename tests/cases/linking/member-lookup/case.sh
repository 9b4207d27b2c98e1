# JVMS 5.4.3.2-5.4.3.4: where resolution looks for a field or method, in which order, and that only the
# declaring class is initialised.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
