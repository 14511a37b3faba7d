from hazecast.cli import main

main()
