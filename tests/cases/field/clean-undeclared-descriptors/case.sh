# No fault. These calls match no declaration in the class they name, and all link: signature polymorphic
# methods (JVMS 2.9.3), clone on an array, and an interface method named through an abstract class (5.4.3.3).

build() { pack app; }

run() { java -cp app.jar app.Main; }
