# JVMS 5.4.5: a package-private method is overridden only from its own run-time package, or through an
# intermediate method that is; private and static methods override nothing.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
