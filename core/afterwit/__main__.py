from afterwit.cli.launch import main

main()
