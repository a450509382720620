from nightref._cli import main

main()
