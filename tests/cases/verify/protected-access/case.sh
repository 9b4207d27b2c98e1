# JVMS 4.10.1.8: a protected member of a superclass in another run-time package may be used only
# through the current class or its subclasses. The verifier checks that; resolution checks the rest.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
