# The VM may define a package's later classes without calling the JDK's own loaders. Each check first loads one class
# of the package, then shows that the next is found, placed and refused just as the loader would have done it.
# jdk: 17
classes() { # FOLDER PACKAGE NAME...
  for name in "${@:3}"; do
    src "$1/$2/$name.java" <<< "package $2; public class $name { public String toString() { return \"$1\"; } }"
  done
}
build() {
  classes one p A B C Shadowed Late Closed Versioned
  classes one many C{0..39}
  classes two p Shadowed Split Split2
  classes two sealed A B
  classes three sealed C
  classes three p Added Added2
  classes late p Late
  classes eleven p Versioned
  src one/p/Orphan.java <<< 'package p; public class Orphan extends Gone {} class Gone {}'
  for folder in one two three late eleven; do javac $folder/*/*.java; done
  javac Main.java
  rm one/p/Gone.class
  echo damaged > two/p/Broken.class
  jar --create --file one.jar -C one . --release 11 -C eleven p/Versioned.class
  printf 'Implementation-Version: 2\n\nName: sealed/\nSealed: true\n' > two.mf
  jar c0fm two.jar two.mf -C two .
  jar cf three.jar -C three .
}
run() {
  for loader in application url; do
    rm -rf first; mkdir -p first/p
    path=.; [ $loader = url ] || path=.:first:one.jar:two.jar:three.jar
    java -cp $path Main $loader
  done
  rm -r first
  java -verbose:class -cp .:one.jar Main verbose | grep -E ' (p\.[AB]|java\.sql\.(Date|Time)) ' | sed "s/.*] //; s|$PWD||"
}
