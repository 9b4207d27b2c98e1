# JVMS 4.7.31, 5.3.5: a sealed type admits only the listed direct subtypes, from its own module and,
# unless they are public, its own package. It is checked when the subtype is loaded.
# jdk: 17+
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
