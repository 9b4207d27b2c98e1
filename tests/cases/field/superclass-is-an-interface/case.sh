# A type that was an interface in one release is an abstract class in the next. A subclass built for the
# new release cannot be derived from the old one (JVMS 5.3.5).

build() { pack walker-3.3; pack walker-5.0; pack coverage-0.7 walker-5.0.jar; pack app coverage-0.7.jar:walker-5.0.jar; }

run() {
  show -cp app.jar:coverage-0.7.jar:walker-5.0.jar app.Main
  show -cp app.jar:coverage-0.7.jar:walker-3.3.jar app.Main
}
