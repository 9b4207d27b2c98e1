# Instance main methods and compact source files (JEP 512), which are a preview in JDK 21.
# jdk: 21+
preview() {
    if [[ $(javac -version) == "javac 21"* ]]; then echo "--enable-preview $1"; fi
}

build() {
    echo 'void main() { System.out.println("compact"); }' > Compact.java
    echo 'class Given { void main(String[] a) { System.out.println(a[0]); } }' > Given.java
    echo 'class Plain { static void main() { System.out.println("static"); } }' > Plain.java
    echo 'class Throws { void main() { throw new IllegalStateException(); } }' > Throws.java
    preview > flags
    preview "--source 21" > source-flags
    javac $(cat source-flags) ./*.java 2> /dev/null
}

run() {
    for class in Compact Given Plain Throws; do
        java $(cat flags) -cp . $class argument
        echo "status $?"
    done
    java $(cat source-flags) Compact.java
}
