from teachuse.cli import main

main()
