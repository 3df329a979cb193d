from fbsgen.cli.main import main

raise SystemExit(main())
