first page: <%= 6 * 7 %> ${"el".toUpperCase()}
