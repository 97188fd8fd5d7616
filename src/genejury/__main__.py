from genejury.cli.app import main

main()
