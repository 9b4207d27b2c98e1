# JVMS 4.10.1.9 (new, invokespecial), 4.10.2.4: an object cannot be used until a constructor of its own
# class has run, and a constructor has to call this(...) or super(...) before it returns.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
