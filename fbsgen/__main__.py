from fbsgen.cli import main

raise SystemExit(main())
