# SIGQUIT prints each thread's stack and locks, and any deadlock, in the form that tools read.
# jdk: 17
build() { javac Stuck.java; }

run() {
    java -cp . Stuck output > output
    sed -n '/^"stuck-/,/^$/p; /^Found/p' output | grep -v 'at \(java\.\|jdk\.\|Stuck\$\$\)' |
        sed -E 's/0x[0-9a-f]+/ADDRESS/g; s/ #[0-9]+//; s/(cpu|elapsed)=[0-9.,]+/\1=/g'
}
