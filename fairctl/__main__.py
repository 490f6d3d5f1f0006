from fairctl.cli.app import main

main()
