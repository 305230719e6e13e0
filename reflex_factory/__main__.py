from reflex_factory.cli.main import main

main()
