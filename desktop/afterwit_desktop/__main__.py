from afterwit_desktop.launch import main

main()
