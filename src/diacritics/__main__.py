from diacritics.cli import main

main()
