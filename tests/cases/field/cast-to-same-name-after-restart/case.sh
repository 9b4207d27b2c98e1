# A hot restart loads the application again, while a cache in the parent loader keeps an object from
# before. A class is its name and its defining loader (JVMS 5.3), so the cast fails.

build() { pack host; pack orders-build1 host.jar; cp orders-build1.jar orders-build2.jar; }

run() { java -cp host.jar host.Main orders-build1.jar orders-build2.jar; }
