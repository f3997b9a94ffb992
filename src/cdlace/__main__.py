from cdlace.cli.app import main

main()
