from cdlace.cli import main

main()
