# The programs in examples print what they do on java, apart from hashes and the count of unloaded classes.
# jdk: 17+
build() { :; }

run() {
    PHIN=java "$SUPPORT/../../examples/run" | sed -E 's/ @[0-9a-f]+//g; s/unloaded: [1-9][0-9]*/unloaded: some/'
    echo "exit ${PIPESTATUS[0]}"
}
