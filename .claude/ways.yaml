# Most Markdown here is data for the pipeline and the tests, and no guidance for this repository.
docs: ["!data/**", "!pipeline/**", "!reports/**", "!tests/**"]
